package: tapestry
output: tapestry/client.go
generate:
  models: true
  client: true
output-options:
  # Lets a patch tell a field that it leaves alone from one that it removes.
  nullable-type: true
