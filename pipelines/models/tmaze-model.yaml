# A model: a T-maze whose cue says which arm holds the food
#
# The rat has two moves. It can gamble on an arm at once, or spend one move on the cue and then
# take the right arm. Once in an arm it stays. docs/models.md describes this kind of file.

epochs: 3
trials: 32
alpha: 4

factors:
  location:
    states: [centre, left, right, cue]
    actions: [centre, left, right, cue]
  context: [food left, food right]      # no actions: it stays as it starts

modalities:
  place: [centre, left, right, cue says left, cue says right]
  food: [nothing, food, shock]

initial:
  location: centre
  context: {food left: 0.5, food right: 0.5}

transitions:                            # states stay as they are unless a rule says otherwise
  location:
    - {action: centre, from: [centre, cue], to: centre}
    - {action: left, from: [centre, cue], to: left}
    - {action: right, from: [centre, cue], to: right}
    - {action: cue, from: [centre, cue], to: cue}

likelihood:                             # later rules win
  place:
    - {location: centre, gives: centre}
    - {location: left, gives: left}
    - {location: right, gives: right}
    - {location: cue, context: food left, gives: cue says left}
    - {location: cue, context: food right, gives: cue says right}
  food:
    - {gives: nothing}
    - {location: [left, right], gives: {food: 0.05, shock: 0.95}}
    - {location: left, context: food left, gives: {food: 0.95, shock: 0.05}}
    - {location: right, context: food right, gives: {food: 0.95, shock: 0.05}}

log_preferences:
  food: {food: 3, shock: -5}
