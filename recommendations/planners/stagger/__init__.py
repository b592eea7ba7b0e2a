"""When CronJobs run, and schedules that spread them out."""
