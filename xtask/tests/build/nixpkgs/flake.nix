# A stand-in for nixpkgs, on which the flake's own code can run where nixpkgs cannot be had. Its
# packages are links to this machine's programs, and its downloads come from the xtask's cache.
{
  outputs = _: {
    legacyPackages.x86_64-linux = import ./packages.nix (
      builtins.fromJSON (builtins.getEnv "STAND_IN")
    );
  };
}
