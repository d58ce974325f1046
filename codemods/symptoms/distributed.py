"""Failures of the training loop and of runs with several processes."""

from migrate.api import Symptom

SYMPTOMS = [
    Symptom(
        r"Expected to have finished reduction in the prior iteration",
        "RuntimeError: Expected to have finished reduction in the prior iteration before starting "
        "a new one.",
        "A parameter got no gradient: a loss term was left out on a process without positive "
        "samples, a layer is never used, or layers were frozen after the model was wrapped.",
        "Set find_unused_parameters=True, see that it reaches the wrapper, and freeze before "
        "wrapping. Every process must also report the same loss keys, or the run then hangs.",
        ("unused-parameters", "freeze-before-wrapping", "loss-keys"),
    ),
    Symptom(
        r"op\.preamble\.length <= op\.nbytes|Detected mismatch between collectives",
        "what():  [enforce fail at gloo/transport/tcp/pair.cc:510] op.preamble.length <= "
        "op.nbytes. 1048576 vs 4",
        "Losses are averaged over the processes one key at a time. One process had other keys, so "
        "its scalar met another's gradients. On NCCL the same fault is a hang.",
        "Give every process the same loss keys in the same order, and keep "
        "find_unused_parameters=True. Make calls of reduce_mean on every process.",
        ("loss-keys", "unused-parameters", "collective-calls"),
    ),
    Symptom(
        r"Expected to mark a variable ready only once",
        "RuntimeError: Expected to mark a variable ready only once.",
        "Gradient checkpointing hides its layers from find_unused_parameters, which then takes "
        "them for unused.",
        "Pass use_reentrant=False to torch's checkpoint(), or turn one of the two off.",
        ("gradient-checkpoints",),
    ),
    Symptom(
        r"loss log variables are different across GPUs",
        "AssertionError: loss log variables are different across GPUs!",
        "Either one process returned other loss keys, or the keys are equal and the check timed "
        "out while the first process was evaluating alone.",
        "If the keys that it lists differ, make them equal. If it follows an evaluation, raise "
        "env_cfg.dist_cfg.timeout (seconds). Deleting the assertion brings back a hang.",
        ("loss-keys", "fork-validation"),
    ),
    Symptom(
        r"Watchdog caught collective operation timeout|Timed out waiting \d+ms for (recv|send)",
        "[Rank 1] Watchdog caught collective operation timeout: WorkNCCL(OpType=ALLREDUCE, "
        "Timeout(ms)=1800000) ran for 1800521 milliseconds before timing out.",
        "One process waited for the others in vain: the first was evaluating for longer than the "
        "timeout, the processes had different loss keys, or only some called reduce_mean.",
        "After an evaluation, raise env_cfg.dist_cfg.timeout (seconds). In the middle of an "
        "epoch, give every process the same loss keys and the same collective calls.",
        ("fork-validation", "loss-keys", "collective-calls"),
    ),
    Symptom(
        r"replicas_\[0\]\.size\(\) == rebuilt_param_indices_\.size\(\)",
        "RuntimeError: replicas_[0].size() == rebuilt_param_indices_.size() INTERNAL ASSERT FAILED",
        "On torch 1.7 and later, mmcv before 1.2.5 does not rebuild the wrapper's gradient buckets "
        "in train_step. It shows at the first evaluation.",
        "Install the mmcv that the migration pins. find_unused_parameters=True is reported to "
        "avoid it too.",
        ("pins-2",),
    ),
    Symptom(
        r"got \(DataContainer|not DataContainer|'DataContainer' object (has no|is not)",
        "TypeError: conv2d() received an invalid combination of arguments - got (DataContainer, "
        "Parameter, NoneType, tuple, tuple, tuple, int), but expected one of:",
        "The batch reached the model still in its containers. The wrapper unpacks them only when "
        "it has device_ids, and mmcv before 1.6 does not on torch 1.12.",
        "Pass device_ids, and unwrap the batch where the model is called. Do not call "
        "model.module instead: that stops gradients from being synchronised, without an error.",
        ("unwrap-containers", "ddp-wrapper"),
    ),
    Symptom(
        r"all tensors must be on devices\[0\]",
        "RuntimeError: all tensors must be on devices[0]",
        "From mmcv 0.3 MMDistributedDataParallel is torch's wrapper, and without device_ids each "
        "process tries to use every GPU.",
        "Pass device_ids=[torch.cuda.current_device()], broadcast_buffers=False and "
        "find_unused_parameters; freeze layers first; drop the manual all-reduce.",
        ("ddp-wrapper", "freeze-before-wrapping", "manual-all-reduce"),
    ),
    Symptom(
        r"batch_processor and model\.train_step\(\)|logger must be a logging\.Logger",
        "TypeError: logger must be a logging.Logger object, but got <class 'str'>",
        "The runner is built as it was for mmcv 0.x, with a batch processor and a log level.",
        "Give the detector train_step and val_step, and the runner a Logger.",
        ("train-step", "epoch-runner"),
    ),
    Symptom(
        r"unrecognized arguments:.* --local-rank",
        "train.py: error: unrecognized arguments: --local-rank=0",
        "Torch 2's launcher passes --local-rank, and the script only takes --local_rank.",
        "Accept both spellings, and read LOCAL_RANK, which is all that torchrun sets.",
        ("local-rank",),
    ),
    Symptom(
        r"has no attribute '(_specify_ddp_gpu_num|_sync_params|_use_replicated_tensor_module)'"
        r"|'int' object has no attribute 'type'",
        "AttributeError: 'MMDistributedDataParallel' object has no attribute "
        "'_use_replicated_tensor_module'",
        "mmcv 1's wrappers, or the project's layers, use private parts of torch that have changed.",
        "Migrate to 3, which does not use them; or install the torch that `--to 2` pins.",
        ("mmcv-names",),
    ),
    Symptom(
        r"KeyError: 'message_hub'",
        "KeyError: 'message_hub'",
        "mmengine's runner was asked to resume a checkpoint that mmcv wrote.",
        "A migrated fork resumes these itself. Elsewhere, convert it with `migrate checkpoint`, "
        "or load only its weights with resume=False.",
        ("fork-runner",),
    ),
    Symptom(
        r"Torch not compiled with CUDA enabled|Found no NVIDIA driver"
        r"|no attribute '_cuda_setDevice'|doesn't have NCCL built in"
        r"|ProcessGroupNCCL is only supported with GPUs",
        "AssertionError: Torch not compiled with CUDA enabled",
        "The code asks for a GPU, and this torch or machine has none.",
        "Install a CUDA build of torch. A migrated fork also runs on the CPU, over gloo.",
        ("cpu-fallback", "gloo-launch"),
    ),
]
