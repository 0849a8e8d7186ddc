# One backup, tested by restoring it. With a `schedule` it would repeat.
apiVersion: etcd.etcd.io/v1alpha1
kind: EtcdBackup
metadata:
  name: orders-backup
spec:
  clusterName: orders
  storageType: S3
  s3:
    endpoint: http://10.77.0.1:9000
    bucket: backups
    credentialsSecret: s3-keys
  compression: true
  verify: true
