"""`[match] codingame`: any game built on CodinGame's SDK, in a JVM that stays alive."""
