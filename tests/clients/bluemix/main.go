// A stand-in for terraform-provider-ibm 1.16.1, on the release of bluemix-go that it pins. The library brings the
// provider's logins, retries and error text. The waits are this program's own.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	bluemix "github.com/IBM-Cloud/bluemix-go"
	v1 "github.com/IBM-Cloud/bluemix-go/api/container/containerv1"
	v2 "github.com/IBM-Cloud/bluemix-go/api/container/containerv2"
	"github.com/IBM-Cloud/bluemix-go/api/globaltagging/globaltaggingv3"
	"github.com/IBM-Cloud/bluemix-go/api/resource/resourcev2/managementv2"
	"github.com/IBM-Cloud/bluemix-go/bmxerror"
	"github.com/IBM-Cloud/bluemix-go/helpers"
	"github.com/IBM-Cloud/bluemix-go/session"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func waitUntil(done func() bool) {
	for !done() {
		time.Sleep(30 * time.Second)
	}
}

type client struct {
	session *session.Session
	iks     v2.ContainerServiceAPI
	target  v2.ClusterTargetHeader
}

// connect logs in with the provider's own retry settings, and targets the default resource group.
func connect() client {
	s := must(session.New(&bluemix.Config{MaxRetries: helpers.Int(10), RetryDelay: helpers.Duration(5 * time.Second)}))
	groups := must(must(managementv2.New(s)).ResourceGroup().List(&managementv2.ResourceGroupQuery{Default: true}))
	return client{s, must(v2.New(s)), v2.ClusterTargetHeader{ResourceGroup: groups[0].ID}}
}

// create makes a cluster in a zone, and waits for its ingress.
func (c client) create(zone string) *v2.ClusterInfo {
	zones := []v2.Zone{{ID: zone, SubnetID: "0717-subnet"}}
	pool := v2.WorkerPoolConfig{Flavor: "bx2.4x16", VpcID: "r006-vpc", WorkerCount: 2, Zones: zones}
	request := v2.ClusterCreateRequest{Name: zone, Provider: "vpc-gen2", KubeVersion: "1.18.13", WorkerPools: pool}
	id := must(c.iks.Clusters().Create(request, c.target)).ID
	var cluster *v2.ClusterInfo
	waitUntil(func() bool {
		cluster = must(c.iks.Clusters().GetCluster(id, c.target))
		return cluster.Ingress.HostName != ""
	})
	fmt.Println("cluster", cluster.State, "in", cluster.Region)
	return cluster
}

func (c client) lifeCycle() {
	cluster := c.create("us-south-1")
	classic, target := must(v1.New(c.session)), v1.ClusterTargetHeader{ResourceGroup: c.target.ResourceGroup}

	tags := must(globaltaggingv3.New(c.session)).Tags()
	must(tags.AttachTags(cluster.CRN, []string{"env:test"}))
	fmt.Println("tagged", must(tags.GetTags(cluster.CRN)).Items[0].Name)

	check(classic.WorkerPools().ResizeWorkerPool(cluster.ID, "default", 3, target))
	fmt.Println(len(must(c.iks.Workers().ListByWorkerPool(cluster.ID, "default", false, c.target))), "workers")

	addons := v1.ConfigureAddOns{Enable: true, AddonsList: []v1.AddOn{{Name: "cluster-autoscaler", Version: "1.0.1"}}}
	must(classic.AddOns().ConfigureAddons(cluster.ID, &addons, target))
	waitUntil(func() bool { return must(classic.AddOns().GetAddons(cluster.ID, target))[0].HealthState == "normal" })

	check(c.iks.Clusters().Delete(cluster.ID, c.target))
	waitUntil(func() bool {
		_, err := c.iks.Clusters().GetCluster(cluster.ID, c.target)
		var failure bmxerror.RequestFailure
		if errors.As(err, &failure) && failure.StatusCode() == http.StatusNotFound {
			return true
		}
		check(err)
		return false
	})
	fmt.Println("cluster gone")
}

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "life-cycle":
		connect().lifeCycle()
	case len(args) == 2 && args[0] == "create":
		connect().create(args[1])
	default:
		log.Fatal("usage: life-cycle | create ZONE")
	}
}
