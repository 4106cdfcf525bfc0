# rayflow on AWS. docs/cluster.md says what to prepare; replace each REPLACE_ value below.
cluster_name: rayflow
max_workers: 12
upscaling_speed: 2
idle_timeout_minutes: 5

provider:
  type: aws
  region: eu-west-1
  use_internal_ips: true  # nodes have no public address; reach them over your VPN
  cache_stopped_nodes: false  # a stopped node would keep its disk, and spilled pictures on it

auth:
  ssh_user: ec2-user
  ssh_private_key: ~/.ssh/rayflow.pem

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # runs the driver and the service, and no decoding
    node_config:
      InstanceType: m6i.xlarge
      <<: &every_node
        ImageId: REPLACE_AMI  # Amazon Linux 2023 with the NVIDIA driver
        KeyName: rayflow
        IamInstanceProfile: {Name: rayflow}
        # Without a group of your own, Ray makes one with SSH open to the world.
        NetworkInterfaces:
          - DeviceIndex: 0
            SubnetId: REPLACE_PRIVATE_SUBNET
            Groups: [REPLACE_SECURITY_GROUP]
            AssociatePublicIpAddress: false
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/xvda
            Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}
  cpu:
    min_workers: 0
    max_workers: 10
    resources: {CPU: 16}
    node_config:
      <<: *every_node
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
  gpu:
    min_workers: 0
    max_workers: 2
    resources: {CPU: 16, GPU: 1}
    node_config:
      <<: *every_node
      InstanceType: g6.4xlarge
      InstanceMarketOptions: {MarketType: spot}

# The code and Ray's token, and nothing else of this folder.
file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token
  ~/project/pyproject.toml: pyproject.toml
  ~/project/constraints.txt: constraints.txt
  ~/project/README.md: README.md
  ~/project/rayflow: rayflow
  ~/project/serve: serve

setup_commands:
  - sudo dnf install --assumeyes --quiet python3.11
  - python3.11 -m venv ~/venv
  - ~/venv/bin/pip install --quiet --constraint ~/project/constraints.txt "$HOME/project[aws]"
  - >-
    grep -q RAY_AUTH_MODE ~/.bashrc ||
    echo 'export PATH=~/venv/bin:$PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 AWS_EC2_METADATA_DISABLED=false'
    >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536;
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --metrics-export-port=8080
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --metrics-export-port=8080
