# Makes a second cluster from the backup, once that has completed.
apiVersion: etcd.etcd.io/v1alpha1
kind: EtcdRestore
metadata:
  name: orders-copy
spec:
  backupName: orders-backup
  clusterName: orders-copy
  restoreType: New
  clusterTemplate:
    size: 1
