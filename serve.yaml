# The service on a cluster: set the store, then `serve deploy serve.yaml`. See docs/cluster.md.
proxy_location: HeadOnly
http_options:
  host: 127.0.0.1  # Serve's default in a config file is every interface
  port: 8000
logging_config:
  enable_access_log: false  # it would list every case's name

applications:
  - name: rayflow
    route_prefix: /
    import_path: rayflow.serve.deployment:application
    args:
      store: s3://REPLACE_RESULTS_BUCKET
    deployments:
      - name: rayflow
        autoscaling_config:
          min_replicas: 1
          max_replicas: 3
          target_ongoing_requests: 4
          upscale_delay_s: 5
          downscale_delay_s: 300
        ray_actor_options:
          num_cpus: 0
          runtime_env:
            env_vars: {RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD: "0"}  # the routes never block
          resources: {"node:__internal_head__": 0.001}  # a replica on a worker would keep that worker from going
