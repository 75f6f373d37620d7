"""The commands that take designs, as functions on arrays and objects. `gust_train` exports them."""
