# docs/deploying.md explains what must exist first.

# Required. Built from docker/Dockerfile; the target `cuda` serves for fronts too.
image: ""
imagePullSecrets: []

database:
  # Required. A Secret whose key `url` is postgresql://USER:PASSWORD@HOST/NAME.
  secret: ""
  # A Secret whose key `ca.crt` is the authority of the database's certificate.
  caSecret: ""

tls:
  # Required. A Secret of the type kubernetes.io/tls.
  secret: ""
  # Whether its `ca.crt` issues client certificates.
  clientCertificates: false

maker:
  # A Secret whose key `maker.pem` signs the jobs' statements. Without it, each front signs with a key of its own.
  secret: ""

# The rest of config.toml: the lines under [server], and then any other tables.
serverSettings: ""
config: ""
#  [tenants.factory]
#  token_sha256 = ["..."]

# Each pod has a volume for its audit log, and for the mark by which it notices a database that has gone back.
storage:
  size: 5Gi
  className: ""

front:
  replicas: 2
  maxUnavailable: 1
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []

worker:
  replicas: 1
  maxUnavailable: 1
  # For CPUs: `cpu`, and `nvidia.com/gpu: null` in the limits.
  backend: cuda
  resources:
    requests: { cpu: "4", memory: 2Gi }
    limits: { memory: 4Gi, nvidia.com/gpu: 1 }
  nodeSelector: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }

service:
  type: ClusterIP
  port: 50051

# For the Prometheus Operator.
podMonitor: false
