# The same 6-state agents in the arena and in the real game, where they see only pixels

agents: 50
task: {type: doom, positions: 3, episodes: 64}

groups:
  arena: {world: arena}
  real game: {world: vizdoom}

figures: {panels: [reward, tics], formats: [png], dpi: 200}
