# Patroni 4 on one of the database's three machines. See docs/failover.md, which fills in the
# variables with envsubst.
scope: survey-inbox
name: ${NAME}

# There are no passwords here. A machine proves itself with its certificate, so the authority must
# sign for these three machines and for nothing else.
restapi:
  listen: ${ADDRESS}:8008
  connect_address: ${ADDRESS}:8008
  cafile: ${TLS}/authority.pem
  certfile: ${TLS}/machine.pem
  keyfile: ${TLS}/machine.key
  verify_client: required

ctl:
  cacert: ${TLS}/authority.pem
  certfile: ${TLS}/machine.pem
  keyfile: ${TLS}/machine.key

etcd3:
  hosts: ${DB1}:2379,${DB2}:2379,${DB3}:2379
  protocol: https
  cacert: ${TLS}/authority.pem
  cert: ${TLS}/machine.pem
  key: ${TLS}/machine.key

# If Patroni dies or hangs, its PostgreSQL would go on calling itself the primary after another has
# been promoted. It could confirm no commit, but would draw connections. So the machine is reset.
watchdog:
  mode: required

bootstrap:
  initdb:
    - encoding: UTF8
    - locale: C
    - data-checksums

  # Read once, when the cluster is made. Change these later with `patronictl edit-config`.
  dcs:
    # A commit waits for either standby, and the standby that is further ahead is promoted.
    synchronous_mode: quorum
    synchronous_node_count: 1
    # With no standby, commits wait. Otherwise Patroni would let the primary go on alone.
    synchronous_mode_strict: true
    # The quorum protects every confirmed commit, so a limit on lag could only prevent a failover.
    maximum_lag_on_failover: 1099511627776

    ttl: 20  # a silent primary is replaced after this; Patroni allows no less
    loop_wait: 1
    retry_timeout: 5
    primary_start_timeout: 0  # replace a PostgreSQL that has crashed, without waiting for it
    failsafe_mode: true  # without etcd, the primary stays while it reaches both standbys

    postgresql:
      use_pg_rewind: true  # an old primary drops its unconfirmed commits, and becomes a standby
      parameters:
        synchronous_commit: "on"
        max_connections: 200
        max_slot_wal_keep_size: 10GB  # so that an absent standby cannot fill the primary's disk
        wal_keep_size: 1GB  # pg_rewind needs the log back to the last common checkpoint
        wal_retrieve_retry_interval: 500ms  # commits wait until a standby finds the new primary
        log_min_error_statement: panic  # statements carry their values
        log_error_verbosity: terse

postgresql:
  listen: ${ADDRESS}:5432
  connect_address: ${ADDRESS}:5432
  bin_dir: ${PROGRAMS}
  data_dir: ${DATA}/postgres
  pgpass: ${DATA}/pgpass

  # pg_rewind runs as the superuser, who has reserved connections. While commits wait for a
  # standby, they may use up all the others.
  authentication:
    superuser:
      username: postgres
      <<: &certificates
        sslmode: verify-full
        sslrootcert: ${TLS}/authority.pem
        sslcert: ${TLS}/machine.pem
        sslkey: ${TLS}/machine.key
    replication:
      username: replicator
      <<: *certificates

  parameters:
    unix_socket_directories: ""
    ssl: "on"
    ssl_ca_file: ${TLS}/authority.pem
    ssl_cert_file: ${TLS}/machine.pem
    ssl_key_file: ${TLS}/machine.key

  pg_hba:
    - hostssl survey_inbox survey_inbox all scram-sha-256
    - hostssl all postgres all cert map=machines
    - hostssl replication replicator all cert map=machines
  pg_ident:
    - machines /^db[123]$ postgres
    - machines /^db[123]$ replicator
