"""A simulated participant, who searches, identifies and presses a key."""
