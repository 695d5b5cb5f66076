module stand-in

go 1.23

require github.com/IBM-Cloud/bluemix-go v0.0.0-20201119073718-c3ed816a263b

require (
	github.com/ghodss/yaml v1.0.0 // indirect
	github.com/onsi/ginkgo v1.14.2 // indirect
	github.com/onsi/gomega v1.10.3 // indirect
	golang.org/x/net v0.35.0 // indirect
	gopkg.in/yaml.v2 v2.3.0 // indirect
)
