// Runs etcd, etcdctl or etcdutl, according to the name that it is run by. See etcd-builds.sh.
package main

import (
	"os"
	"path/filepath"

	"etcd/etcdctl"
	"etcd/etcdutl"
	"etcd/server"
)

func main() {
	switch filepath.Base(os.Args[0]) {
	case "etcdctl":
		etcdctl.Main()
	case "etcdutl":
		etcdutl.Main()
	default:
		server.Main()
	}
}
