"""What can be measured in a hit: coils, contours, EigenTongues, F0 and formants; and their means by group."""
