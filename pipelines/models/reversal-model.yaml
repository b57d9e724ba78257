# A model: two slot machines that swap their odds halfway
#
# The agent learns what each machine pays, as counts. At trial 41 the world changes, but its
# counts do not: how soon it follows depends on how much it forgets (omega).

epochs: 2
trials: 80
alpha: 4

factors:
  choice:
    states: [waiting, left, right]
    actions: [left, right]

modalities:
  seen: [waiting, left, right]
  payoff: [none, win, loss]

initial: waiting

transitions:
  - {action: left, to: left}
  - {action: right, to: right}

likelihood:
  seen: choice                          # shows that factor as it is
  payoff:
    - {choice: waiting, gives: none}
    - {choice: left, gives: {win: 0.8, loss: 0.2}}
    - {choice: right, gives: {win: 0.2, loss: 0.8}}

likelihood_counts:                      # what the agent believes at first; zeros are never learned
  payoff:
    - {choice: waiting, gives: {none: 100}}
    - {choice: [left, right], gives: {win: 1, loss: 1}}

log_preferences:
  payoff: {win: 2, loss: -2}

changes:
  - trial: 41
    likelihood:
      payoff:
        - {choice: left, gives: {win: 0.2, loss: 0.8}}
        - {choice: right, gives: {win: 0.8, loss: 0.2}}
