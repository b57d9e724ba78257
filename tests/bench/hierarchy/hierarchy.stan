// evoke's hierarchy in Stan: non-centred, and with a trial of every game in each operation.
// Games are sorted longest first, so that each stretch of trials can leave out those that are over.
// A trial past a game's end has nothing picked, and adds a constant at most.
functions {
  real rw(matrix given, array[] int ends, array[] int playing, data array[] matrix picked,
          data array[] vector payoff) {
    vector[rows(given)] first = zeros_vector(rows(given)), second = zeros_vector(rows(given));
    real loglik = 0;
    for (s in 1:size(playing)) {
      int n = playing[s];
      vector[n] rate = given[1:n, 1], beta = given[1:n, 2], one = first[1:n], two = second[1:n];
      for (t in ends[s] + 1:ends[s + 1]) {
        loglik += bernoulli_logit_lpmf(1 | (picked[t, 1:n, 1] - picked[t, 1:n, 2]) .* beta .* (one - two));
        one += rate .* (picked[t, 1:n, 1] .* (payoff[t, 1:n] - one));
        two += rate .* (picked[t, 1:n, 2] .* (payoff[t, 1:n] - two));
      }
      first[1:n] = one;
      second[1:n] = two;
    }
    return loglik;
  }

  // Here and in orl the games are of nearly one length, and no logit is so large that the softmax
  // needs a shift.
  real gain_loss(matrix given, data array[] matrix picked, data array[] vector live,
                 data array[] matrix won, data array[] matrix lost) {
    int n = rows(given), options = cols(picked[1]);
    matrix[n, options] gain_kept = rep_matrix(1 - col(given, 1), options);
    matrix[n, options] loss_kept = rep_matrix(1 - col(given, 2), options);
    matrix[n, options] gain_step = rep_matrix(col(given, 1) .* col(given, 3), options);
    matrix[n, options] loss_step = rep_matrix(col(given, 2) .* col(given, 4), options);
    vector[n] heed = 1 - col(given, 5), guess = (1.0 / options) * col(given, 5);
    matrix[n, options] gain = rep_matrix(0, n, options), loss = gain;
    real loglik = 0;
    for (t in 1:size(picked)) {
      matrix[n, options] powers = exp(gain - loss);
      vector[n] chance = rows_dot_product(picked[t], powers) ./ (powers * ones_vector(options));
      loglik += dot_product(live[t], log(guess + heed .* chance));
      gain = gain_kept .* gain + gain_step .* won[t];
      loss = loss_kept .* loss + loss_step .* lost[t];
    }
    return loglik;
  }

  real orl(matrix given, data array[] matrix picked, data array[] vector live,
           data array[] matrix net, data array[] matrix signs, data array[] matrix as_reward) {
    int n = rows(given);
    matrix[n, 4] loss_rate = rep_matrix(col(given, 2), 4);
    matrix[n, 4] rate_gap = rep_matrix(col(given, 1) - col(given, 2), 4);
    matrix[n, 4] kept = rep_matrix(exp(-log(3) * col(given, 3)), 4);
    matrix[n, 4] betaF = rep_matrix(col(given, 4), 4), betaP = rep_matrix(col(given, 5), 4);
    matrix[n, 4] value = rep_matrix(0, n, 4), frequency = value, perseverance = value;
    real loglik = 0;
    for (t in 1:size(picked)) {
      matrix[n, 4] logits = value + betaF .* frequency + betaP .* perseverance;
      matrix[n, 4] rate = loss_rate + rate_gap .* as_reward[t];
      loglik += sum(picked[t] .* logits) - dot_product(live[t], log(exp(logits) * ones_vector(4)));
      value += rate .* (picked[t] .* (net[t] - value));
      frequency += rate .* (signs[t] - frequency);
      perseverance = kept .* (picked[t] + (1 - picked[t]) .* perseverance);
    }
    return loglik;
  }
}
data {
  int<lower=1, upper=3> rule;  // rw, gain-loss, orl
  int people, terms, dimensions, games, trials, options, stretches;
  matrix[people, terms] design;
  vector[dimensions] lowest, highest;
  array[games] int player;
  array[stretches + 1] int ends;
  array[stretches] int playing;
  array[trials] matrix[games, options] picked;  // 1 or 0
  array[trials] vector[games] wins, losses;
}
transformed data {
  matrix[people, dimensions] floors = rep_matrix(lowest', people);
  array[trials] vector[games] live, payoff;
  array[trials] matrix[games, options] won, lost, net, signs, as_reward;
  for (t in 1:trials) {
    live[t] = picked[t] * ones_vector(options);
    payoff[t] = wins[t] - losses[t];
    won[t] = diag_pre_multiply(wins[t], picked[t]);
    lost[t] = diag_pre_multiply(losses[t], picked[t]);
    net[t] = rep_matrix(payoff[t], options);
    for (g in 1:games) {
      signs[t, g] = ((payoff[t, g] > 0) - (payoff[t, g] < 0)) * (4 * picked[t, g] - 1) / 3;
      as_reward[t, g] = payoff[t, g] >= 0 ? picked[t, g] : 1 - picked[t, g];
    }
  }
}
parameters {
  matrix[terms, dimensions] effects;
  vector<lower=0>[dimensions] sds;
  cholesky_factor_corr[dimensions] root;
  matrix[people, dimensions] deviations;
}
model {
  matrix[people, dimensions] z = design * effects + deviations * diag_pre_multiply(sds, root)';
  matrix[people, dimensions] own = floors + diag_post_multiply(Phi(z), highest - lowest);
  matrix[games, dimensions] given = own[player];
  to_vector(effects) ~ std_normal();
  sds ~ std_normal();
  root ~ lkj_corr_cholesky(2);
  to_vector(deviations) ~ std_normal();
  if (rule == 1)
    target += rw(given, ends, playing, picked, payoff);
  else if (rule == 2)
    target += gain_loss(given, picked, live, won, lost);
  else
    target += orl(given, picked, live, net, signs, as_reward);
}
