let request_new_device = || pollster::block_on(gpu.adapter.request_device(&Default::default())).unwrap();
