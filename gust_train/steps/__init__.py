"""One function per job: paths in, paths out, tracked."""
