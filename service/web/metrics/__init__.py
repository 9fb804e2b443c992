"""What Prometheus scrapes: the series of each station, and the server that offers them."""
