level: 2
