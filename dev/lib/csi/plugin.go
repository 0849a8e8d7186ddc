// The node's side of a driver. The kubelet finds its socket, writes the CSINode, and asks for each mount.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"syscall"
)

const registryFolder = "/var/lib/kubelet/plugins_registry"

type plugin struct {
	driver      string
	attachLimit uint64
	node        string
	zone        string
	volumes     string
}

// One socket serves both the registration and the driver.
func (p plugin) socket() string { return filepath.Join(registryFolder, p.driver+".sock") }

func (p plugin) serve() error {
	if err := os.MkdirAll(registryFolder, 0o750); err != nil {
		return err
	}
	return service{
		"/pluginregistration.Registration/GetInfo":                  p.describePlugin,
		"/pluginregistration.Registration/NotifyRegistrationStatus": p.logRegistration,
		"/csi.v1.Node/NodeGetInfo":                                  p.describeNode,
		"/csi.v1.Node/NodeGetCapabilities":                          noCapabilities,
		"/csi.v1.Node/NodePublishVolume":                            p.publish,
		"/csi.v1.Node/NodeUnpublishVolume":                          unpublish,
	}.serve(p.socket())
}

func (p plugin) describePlugin(request) (message, error) {
	const kind, name, endpoint, versions = 1, 2, 3, 4
	return message{}.text(kind, "CSIPlugin").text(name, p.driver).text(endpoint, p.socket()).text(versions, "1.0.0"), nil
}

func (p plugin) logRegistration(r request) (message, error) {
	const registered, reason = 1, 2
	if r.numbers[registered] == 0 {
		log.Printf("the kubelet refused %s: %s", p.driver, r.texts[reason])
	}
	return nil, nil
}

func (p plugin) describeNode(request) (message, error) {
	const nodeID, attachLimit, topology = 1, 2, 3
	const segments, key, value = 1, 1, 2
	zone := message{}.nested(segments, message{}.text(key, zoneKey).text(value, p.zone))
	return message{}.text(nodeID, p.node).number(attachLimit, p.attachLimit).nested(topology, zone), nil
}

func noCapabilities(request) (message, error) { return nil, nil }

func (p plugin) publish(r request) (message, error) {
	const volumeID, targetPath, readOnly = 1, 4, 6
	source, err := volumeFolder(p.volumes, r.texts[volumeID])
	if err != nil {
		return nil, err
	}
	target := r.texts[targetPath]
	if err := os.MkdirAll(target, 0o750); err != nil {
		return nil, err
	}
	// A kubelet that has restarted asks again for the mounts that it has.
	if !isSameFolder(source, target) {
		if err := syscall.Mount(source, target, "", syscall.MS_BIND, ""); err != nil {
			return nil, fmt.Errorf("mounting %s: %w", source, err)
		}
	}
	if r.numbers[readOnly] != 0 {
		return nil, syscall.Mount("", target, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, "")
	}
	return nil, nil
}

func isSameFolder(first, second string) bool {
	a, errA := os.Stat(first)
	b, errB := os.Stat(second)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func unpublish(r request) (message, error) {
	const targetPath = 2
	target := r.texts[targetPath]
	err := syscall.Unmount(target, 0)
	// EINVAL means that nothing is mounted there.
	if err == nil || errors.Is(err, syscall.EINVAL) {
		err = os.Remove(target)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return nil, err
}
