SELECT pack_partition() AS has_more
