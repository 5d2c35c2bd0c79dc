# etcd on one of the database's three machines. See docs/failover.md, which fills in the variables
# with envsubst.
name: ${NAME}
data-dir: ${DATA}/etcd

listen-client-urls: https://${ADDRESS}:2379
advertise-client-urls: https://${ADDRESS}:2379
listen-peer-urls: https://${ADDRESS}:2380
initial-advertise-peer-urls: https://${ADDRESS}:2380
initial-cluster: db1=https://${DB1}:2380,db2=https://${DB2}:2380,db3=https://${DB3}:2380
initial-cluster-token: survey-inbox

enable-grpc-gateway: true  # Patroni speaks to etcd through it
pre-vote: true  # a member that comes back forces no election
auto-compaction-mode: periodic
auto-compaction-retention: 1h

# Whoever can write to etcd chooses the primary, so every client must show a certificate.
client-transport-security: &certificates
  trusted-ca-file: ${TLS}/authority.pem
  cert-file: ${TLS}/machine.pem
  key-file: ${TLS}/machine.key
  client-cert-auth: true
peer-transport-security: *certificates
