namespace rigup {}
