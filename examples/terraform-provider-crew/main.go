// A small provider, to show how a provider's repository uses squall.
package main

import "example.com/terraform-provider-crew/internal/provider"

func main() {
	provider.Serve(provider.UntilVisible)
}
