"""Chess between engines that speak UCI. Games are refereed in helper processes, one a job."""
