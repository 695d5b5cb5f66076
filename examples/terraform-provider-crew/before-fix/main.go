// The provider with its bug. It stands in for a broken release, which a real provider would pin by version.
package main

import "example.com/terraform-provider-crew/internal/provider"

func main() {
	provider.Serve(provider.Once)
}
