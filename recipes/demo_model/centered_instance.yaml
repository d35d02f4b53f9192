# Stage 2: find the nodes of the beetle in the middle of a crop.
data_config:
  train_labels_path: [train.slp]
  val_labels_path: [val.slp]
  data_pipeline_fw: torch_dataset_cache_img_memory
  use_augmentations_train: false
  preprocessing: {crop_size: 48}
model_config:
  init_weights: xavier
  backbone_config:
    unet: {filters: 8, filters_rate: 1.5, max_stride: 16, output_stride: 2}
  head_configs:
    centered_instance:
      confmaps: {anchor_part: thorax, sigma: 1.25, output_stride: 2}
trainer_config:
  seed: 0
  max_epochs: 40
  min_train_steps_per_epoch: 100
  train_data_loader: {batch_size: 16, shuffle: true}
  optimizer: {lr: 0.002}
  lr_scheduler:
    step_lr: {step_size: 15, gamma: 0.3}
  save_ckpt: true
  ckpt_dir: models
  run_name: centered_instance
