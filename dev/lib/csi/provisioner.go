// Makes a volume for each claim whose node has been chosen, and removes it once it is released.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	volumesPath     = "/api/v1/persistentvolumes"
	selectedNodeKey = "volume.kubernetes.io/selected-node"
	// Without this annotation, the controller manager would look for a plugin of its own to delete the volume.
	provisionedByKey = "pv.kubernetes.io/provisioned-by"
)

type claim struct {
	Metadata metadata
	Spec     struct {
		StorageClassName, VolumeName string
		AccessModes                  []string
		Resources                    struct{ Requests map[string]string }
	}
}

type volume struct {
	Metadata metadata
	Spec     struct {
		PersistentVolumeReclaimPolicy string
		CSI                           struct{ Driver, VolumeHandle string }
	}
	Status struct{ Phase string }
}

type storageClass struct{ Provisioner, ReclaimPolicy string }

type provisioner struct {
	api     client
	drivers []string
	volumes string
}

// volumeFolder refuses a handle that leads anywhere else, which a volume that a test has written could have.
func volumeFolder(volumes, handle string) (string, error) {
	folder := filepath.Join(volumes, handle)
	if filepath.Dir(folder) != filepath.Clean(volumes) {
		return "", fmt.Errorf("the volume handle %q is not a folder's name", handle)
	}
	return folder, nil
}

func (p provisioner) provision(c claim) error {
	nodeName := c.Metadata.Annotations[selectedNodeKey]
	isWaiting := c.Spec.VolumeName == "" && c.Metadata.DeletionTimestamp == ""
	if !isWaiting || nodeName == "" || c.Spec.StorageClassName == "" {
		return nil
	}
	var class storageClass
	if err := p.api.get("/apis/storage.k8s.io/v1/storageclasses/"+c.Spec.StorageClassName, &class); err != nil {
		return err
	}
	if !slices.Contains(p.drivers, class.Provisioner) {
		return nil
	}
	var node struct{ Metadata metadata }
	if err := p.api.get("/api/v1/nodes/"+nodeName, &node); err != nil {
		return err
	}
	folder := filepath.Join(p.volumes, c.Metadata.UID)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	// The umask has taken some of the mode away.
	if err := os.Chmod(folder, 0o777); err != nil {
		return err
	}
	return p.api.create(volumesPath, volumeFor(c, class, node.Metadata.Labels[zoneKey]))
}

func volumeFor(c claim, class storageClass, zone string) object {
	inZone := object{"matchExpressions": []object{{"key": zoneKey, "operator": "In", "values": []string{zone}}}}
	return object{
		"metadata": object{"name": "pvc-" + c.Metadata.UID, "annotations": object{provisionedByKey: class.Provisioner}},
		"spec": object{
			"accessModes":                   c.Spec.AccessModes,
			"capacity":                      object{"storage": c.Spec.Resources.Requests["storage"]},
			"claimRef":                      object{"namespace": c.Metadata.Namespace, "name": c.Metadata.Name, "uid": c.Metadata.UID},
			"csi":                           object{"driver": class.Provisioner, "volumeHandle": c.Metadata.UID},
			"nodeAffinity":                  object{"required": object{"nodeSelectorTerms": []object{inZone}}},
			"persistentVolumeReclaimPolicy": class.ReclaimPolicy,
			"storageClassName":              c.Spec.StorageClassName,
		},
	}
}

func (p provisioner) reclaim(v volume) error {
	isUnwanted := v.Status.Phase == "Released" && v.Spec.PersistentVolumeReclaimPolicy == "Delete"
	if !isUnwanted || !slices.Contains(p.drivers, v.Spec.CSI.Driver) {
		return nil
	}
	folder, err := volumeFolder(p.volumes, v.Spec.CSI.VolumeHandle)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return p.api.delete(volumesPath + "/" + v.Metadata.Name)
}
