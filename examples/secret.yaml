# The keys of the sandbox's MinIO.
apiVersion: v1
kind: Secret
metadata:
  name: s3-keys
stringData:
  AWS_ACCESS_KEY_ID: sandbox
  AWS_SECRET_ACCESS_KEY: sandbox-secret
