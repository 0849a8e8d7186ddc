// The lender's CSI drivers: a plugin for each node, and a provisioner for the cluster.
// A volume is a folder that is named after its claim's UID.
//
// Neither Debian nor conda-forge has a CSI driver. This one uses the standard library alone,
// so it builds in a moment and with no network.
package main

import (
	"flag"
	"log"
	"strconv"
	"strings"
)

const zoneKey = "topology.kubernetes.io/zone"

func main() {
	volumes := flag.String("volumes", "", "the folder that holds the volumes")
	node := flag.String("node", "", "plugin: the node's name")
	zone := flag.String("zone", "", "plugin: the node's zone")
	api := flag.String("api", "", "provisioner: the API server's URL")
	pki := flag.String("pki", "", "provisioner: the folder with the cluster's CA and token")
	flag.Parse()

	switch flag.Arg(0) {
	case "plugin":
		for _, argument := range flag.Args()[1:] {
			driver, text, _ := strings.Cut(argument, "=")
			limit, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				log.Fatalf("%q is not DRIVER=ATTACH_LIMIT", argument)
			}
			p := plugin{driver: driver, attachLimit: limit, node: *node, zone: *zone, volumes: *volumes}
			go func() { log.Fatal(p.serve()) }()
		}
	case "provisioner":
		client, err := newClient(*api, *pki)
		if err != nil {
			log.Fatal(err)
		}
		p := provisioner{api: client, drivers: flag.Args()[1:], volumes: *volumes}
		go watch(client, "/api/v1/persistentvolumeclaims", p.provision)
		go watch(client, volumesPath, p.reclaim)
	default:
		log.Fatal("usage: csi FLAGS plugin DRIVER=ATTACH_LIMIT... | csi FLAGS provisioner DRIVER...")
	}
	select {}
}
