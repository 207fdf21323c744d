# Four shards as an Indexed Job. The image holds gauge, and your evals in /evals.
# Each pod keeps its run on a shared volume, so one that is replaced resumes it.
# Use an empty volume for each run. When the Job completes, from /evals:
#   gauge merge /runs
apiVersion: batch/v1
kind: Job
metadata:
  name: evals
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: gauge
          image: your-evals-image
          workingDir: /evals
          command: [sh, -c]
          args:
            - |
              set -e
              mkdir -p "/runs/$JOB_COMPLETION_INDEX" .gauge
              ln -sfn "/runs/$JOB_COMPLETION_INDEX" .gauge/runs
              exec gauge run --resume --shard "`expr $JOB_COMPLETION_INDEX + 1`/4"
          envFrom:
            - secretRef: { name: model-keys }
          volumeMounts:
            - { name: runs, mountPath: /runs }
      volumes:
        - name: runs
          persistentVolumeClaim: { claimName: eval-runs }
