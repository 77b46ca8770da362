"""One module per `skyrelay reproduce` experiment."""
