"""Where data comes from: files, archives, databases and memory."""
