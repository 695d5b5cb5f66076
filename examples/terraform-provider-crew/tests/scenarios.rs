squall::scenarios!("scenarios");
