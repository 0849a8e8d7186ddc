#!/usr/bin/env bash
# make-cas.sh FOLDER: makes CAs as people do, each as FOLDER/NAME/tls.crt and tls.key, with root.crt for
# a client to trust. Those whose names begin with `bad-` are ones that etcd cannot use.
set -euo pipefail
cd "$1"
exec 2>errors

EC=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)

# ca NAME ARGS...: a CA from `openssl req -x509`. It makes the key too, unless there is one.
ca() {
  local name=$1 key=(-keyout "$1/tls.key")
  mkdir -p "$name"
  [[ ! -e $name/tls.key ]] || key=(-key "$name/tls.key")
  openssl req -x509 -days 30 -subj "/CN=$name" "${key[@]}" -out "$name/tls.crt" "${@:2}"
  cp "$name/tls.crt" "$name/root.crt"
}

key() {
  mkdir "$1"
  openssl "${@:2}" >"$1/tls.key"
}

ca repeated-dc "${EC[@]}" -subj /DC=com/DC=example/OU=a/OU=b/CN=CA
ca odd-name "${EC[@]}" -utf8 -multivalue-rdn -subj '/C=DE/O=Müller+OU=IT/emailAddress=ca@example.com'
ca p384 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes
ca p521 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes
ca ed25519 -newkey ed25519 -nodes
ca no-key-id "${EC[@]}" -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none
ca constrained "${EC[@]}" -addext 'nameConstraints=critical,permitted;DNS:.svc,permitted;IP:10.0.0.0/255.0.0.0'
printf '%s\n' '[req]' 'distinguished_name=company' '[company]' 'O=company' >directory.cnf
DIRECTORY=("${EC[@]}" -config directory.cnf -addext basicConstraints=CA:TRUE)
ca constrained-subjects "${DIRECTORY[@]}" -addext 'nameConstraints=excluded;dirName:company,permitted;DNS:.svc'
key ec-parameters ecparam -name prime256v1 -genkey
ca ec-parameters
key pkcs1 genrsa -traditional 2048
ca pkcs1 -sigopt rsa_padding_mode:pss

key rsa-1024 genrsa 1024
ca rsa-1024
key three-primes genrsa -traditional -primes 3 2048
ca three-primes
key exponent-3 genrsa -3 2050
ca exponent-3
key p224 ecparam -name secp224r1 -genkey
ca p224

# One rare key under another.
ca p224-intermediate -newkey ec -pkeyopt ec_paramgen_curve:P-224 -nodes -CA rsa-1024/tls.crt -CAkey rsa-1024/tls.key
cp rsa-1024/tls.crt p224-intermediate/root.crt

key version-1 genrsa 2048
openssl req -new -key version-1/tls.key -subj /CN=old | openssl x509 -req -signkey version-1/tls.key -out version-1/tls.crt
cp version-1/{tls,root}.crt

# As cert-manager stores an intermediate: a PKCS #1 key, and no root in tls.crt.
key intermediate genrsa -traditional 2048
ca intermediate -CA p384/tls.crt -CAkey p384/tls.key -addext keyUsage=critical,digitalSignature,keyEncipherment,keyCertSign
cp p384/tls.crt intermediate/root.crt

# The root first, then text, the certificate and its key, saved on Windows.
cp -r intermediate one-file
{ cat p384/tls.crt; openssl x509 -text -in intermediate/tls.crt; cat intermediate/tls.key; } | sed 's/$/\r/' >one-file/tls.crt

ca bad-leaf "${EC[@]}" -addext basicConstraints=CA:FALSE
ca bad-usage "${EC[@]}" -addext keyUsage=digitalSignature
ca bad-purpose "${EC[@]}" -addext extendedKeyUsage=serverAuth
ca bad-extension "${EC[@]}" -addext 1.2.3.4=critical,ASN1:NULL
ca bad-constraints "${EC[@]}" -addext 'nameConstraints=critical,permitted;DNS:example.com'
ca bad-size -newkey rsa:768 -nodes
ca bad-curve -newkey ec -pkeyopt ec_paramgen_curve:secp256k1 -nodes
ca bad-netscape "${EC[@]}" -addext nsCertType=critical,sslCA
ca bad-subjects "${DIRECTORY[@]}" -addext 'nameConstraints=critical,excluded;dirName:company'
ca bad-key-id "${EC[@]}" -addext subjectKeyIdentifier=critical,hash
ca bad-serial "${EC[@]}" -set_serial -5
ca bad-exponent -newkey rsa:2048 -pkeyopt rsa_keygen_pubexp:4294967297 -nodes
ca bad-root "${EC[@]}" -CA bad-curve/tls.crt -CAkey bad-curve/tls.key
cat bad-curve/tls.crt >>bad-root/tls.crt
ca bad-key "${EC[@]}"
cp p384/tls.key bad-key
