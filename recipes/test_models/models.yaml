# What the tests' models share, then what is particular to each.
shared:
  data_config:
    train_labels_path: [train.slp]
    val_labels_path: [val.slp]
    data_pipeline_fw: torch_dataset_cache_img_memory
    use_augmentations_train: false
  model_config:
    init_weights: xavier
    backbone_config:
      unet: {filters: 8, filters_rate: 1.5, max_stride: 8, output_stride: 2}
  trainer_config:
    seed: 0
    max_epochs: 4
    min_train_steps_per_epoch: 150
    train_data_loader: {batch_size: 2, shuffle: true}
    optimizer: {lr: 0.003}
    save_ckpt: true
    ckpt_dir: models

bottomup:
  model_config:
    head_configs:
      bottomup:
        confmaps: {sigma: 1.25, output_stride: 2}
        pafs: {sigma: 3.0, output_stride: 4}
  trainer_config: {max_epochs: 10}

embedding:
  data_config:
    preprocessing: {crop_size: 32}
    identity: {track_names_are_global: true}
  model_config:
    head_configs:
      embedding:
        embedding:
          embedding_dim: 16
          num_fc_units: 32
          detection_mode: pose
          objective: {sampler: {groups_per_batch: 3, samples_per_group: 4}}
  trainer_config: {max_epochs: 2, optimizer: {lr: 0.001}}

bottomup_segmentation:
  model_config:
    head_configs:
      bottomup_segmentation:
        segmentation: {output_stride: 2}
        center: {output_stride: 2, sigma: 2.0}
        offsets: {output_stride: 2}
  trainer_config: {max_epochs: 14}

centered_instance_segmentation:
  data_config:
    preprocessing: {crop_size: 48}
  model_config:
    head_configs:
      centered_instance_segmentation:
        segmentation: {output_stride: 2}
  trainer_config: {max_epochs: 2}
