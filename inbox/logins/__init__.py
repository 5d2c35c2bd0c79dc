"""What a login needs beyond its password: a second factor, and someone at the screen."""
