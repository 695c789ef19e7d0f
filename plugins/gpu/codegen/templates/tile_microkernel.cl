// Adds the terms that were read last to a worker's chains, while it reads those at `deep`.
{
  $TYPE a[OWN_ROWS], b[OWN_COLUMNS];
#pragma unroll
  for (int row = 0; row < OWN_ROWS; ++row) a[row] = next_a[row];
#pragma unroll
  for (int column = 0; column < OWN_COLUMNS; ++column) b[column] = next_b[column];
  $READ
#pragma unroll
  for (int turn = 0; turn < CHAINS; ++turn) {
    // To and fro, so that each fma has a factor in common with the one before.
    const int chain = turn / OWN_COLUMNS % 2 == 0 ? turn : turn ^ (OWN_COLUMNS - 1);
    chains[chain] = $FMA(a[chain / OWN_COLUMNS], b[chain % OWN_COLUMNS ^ SWAP], chains[chain]);
  }
}
