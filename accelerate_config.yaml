# One process on whatever the machine has: a GPU if there is one, else the CPU.
# For several GPUs add `--multi_gpu --num_processes N` to `accelerate launch`.
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_machines: 1
num_processes: 1
machine_rank: 0
# "no" leaves the choice to train_seq2seq.py, which makes it by device.
mixed_precision: "no"
use_cpu: false
