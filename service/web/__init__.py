"""The network and station views, served live or written as one offline file."""
