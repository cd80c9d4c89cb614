"""The Python worker. It is a package so that its modules cannot hide a user's own."""
