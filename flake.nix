{
  description = "gex runs unmodified x86-64 Linux games on WebAssembly";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { nixpkgs, ... }:
    let
      system = "x86_64-linux";
      pkgs = nixpkgs.legacyPackages.${system};
      llvm = pkgs.llvmPackages_22;

      # Nix fetches Debian's share of the xtask's own lock file, so the shell needs no apt.
      lock = builtins.fromJSON (builtins.readFile ./toolchain/pins.json);
      debianPins = builtins.filter (pin: pin.from.registry != "npm") (builtins.attrValues lock.pins);
      downloads = pkgs.linkFarm "gex-downloads" (
        builtins.listToAttrs (
          map (file: {
            # The name that the xtask's download cache gives the file.
            name = "${builtins.substring 0 16 file.sha256}-${baseNameOf file.path}";
            value = pkgs.fetchurl {
              name = builtins.replaceStrings [ "~" ] [ "-" ] (baseNameOf file.path);
              url = "mirror://debian/${file.path}";
              inherit (file) sha256;
            };
          }) (builtins.concatMap (pin: pin.files) debianPins)
        )
      );

      # The wrapped clang would add the host's flags to wasm64 builds, and the unwrapped one has to be
      # told where its own headers are.
      clang = pkgs.writeShellScriptBin "clang" ''
        exec ${llvm.clang-unwrapped}/bin/clang -resource-dir ${llvm.clang-unwrapped.lib}/lib/clang/22 "$@"
      '';
      llvmTools = [
        clang
        llvm.clang-unwrapped # for clang-format
        llvm.lld
        llvm.llvm
      ];
    in
    {
      packages.${system} = { inherit downloads; };

      devShells.${system}.default = pkgs.mkShell {
        packages =
          llvmTools
          ++ (with pkgs; [
            cargo
            cargo-nextest
            clippy
            git
            mono
            nodejs
            rustc
            rustfmt
          ]);

        # wasm64 has no prebuilt standard library, so `cargo xtask test` builds one from these.
        __CARGO_TESTS_ONLY_SRC_ROOT = pkgs.rustPlatform.rustLibSrc;

        shellHook = ''
          if checkout=$(git rev-parse --show-toplevel) && [ -e "$checkout/toolchain/pins.json" ]; then
            mkdir -p "$checkout/target/downloads"
            ln -sf ${downloads}/* "$checkout/target/downloads/"
          fi
        '';
      };
    };
}
