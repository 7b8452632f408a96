"""What the gateway and the activities share."""
