# Run by test_systemd.py as process 1 of new mount, network, process and cgroup namespaces.
# It installs the archive $1 as a box would, and puts the service through its life.
set -eux
archive=$1 scratch=$2
[ $$ = 1 ]

# Everything that the installer or systemd writes goes to memory or to the scratch folder.
for folder in /etc /var/lib /usr/local /opt; do
    mkdir -p "$scratch/upper$folder" "$scratch/work$folder"
    mount -t overlay overlay -o "lowerdir=$folder,upperdir=$scratch/upper$folder,workdir=$scratch/work$folder" $folder
done
mount -t tmpfs none /run
mount -t tmpfs none /etc/systemd/system
if [ -d /sys/fs/cgroup/systemd ]; then
    mount -t tmpfs none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/systemd /sys/fs/cgroup/unified
    mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
    mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
else
    mount -t tmpfs none /sys/fs/cgroup
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
fi
mount --make-rshared /
ip link set lo up

# A user manager, with its folders where the system's would be and no unit but ours.
units=/etc/systemd/system
mkdir -p /run/systemd/system $units/service.d $units/pagebox.service.d
for target in default basic sysinit multi-user timers; do
    printf '[Unit]\nDescription=%s\n' $target > $units/$target.target
done
# ProtectKernelTunables cannot be set up in these namespaces, and there is no journal.
printf '[Service]\nProtectKernelTunables=no\nStandardOutput=append:/run/log.txt\n' > $units/service.d/test.conf
XDG_RUNTIME_DIR=/run XDG_CONFIG_HOME=/var/lib XDG_STATE_HOME=/var/lib HOME=/run \
    SYSTEMD_UNIT_PATH=$units /lib/systemd/systemd --user --log-target=console &
trap 'cat /run/log.txt' EXIT

show() { systemctl show --value --property "$1" pagebox; }
await() { for _ in $(seq 600); do eval "$1" && return; sleep 0.2; done; false; }
await '[ -S /run/systemd/private ]'
chmod a+w /run/systemd/notify  # as the system's own manager has it

/usr/bin/python3 "$archive"
pagebox status | grep ready
[ "$(stat -c %U /proc/"$(show MainPID)")" = pagebox ]
systemctl is-active pagebox-selftest.timer
systemctl start pagebox-selftest.service

# The daemon cannot read its key, and gets it as a credential.
sed -i 's|^bind = .*|bind = ["tcp://127.0.0.1:7243", "tcp://0.0.0.0:7244"]|' /etc/pagebox/pagebox.toml
systemctl restart pagebox
pagebox keys create kiosk --out /run/kiosk.key
pagebox status --connect tcp://127.0.0.1:7244 --key /run/kiosk.key

# A job, the keys and the configuration outlast an interrupted install, an upgrade and a rollback.
kiosk() {
    /opt/pagebox/current/venv/bin/python -c "from appliance.client import Box, Client
stack = Client(Box('tcp://127.0.0.1:7244', '/run/kiosk.key')).open_stack(job_id='1', sheets=$1)
$2"
}
pagebox selftest --sheet /run/sheet.pdf
kiosk 0 "stack.append('/run/sheet.pdf')"
first=$(readlink /opt/pagebox/current)
/usr/bin/python3 -W ignore -c "import json, zipfile
with zipfile.ZipFile('$archive', 'a') as z:
    z.writestr('release.json', json.dumps(json.loads(z.read('release.json')) | {'name': 'next'}))"
/usr/bin/python3 "$archive" &
await '[ -d /opt/pagebox/releases/next ]'
kill -KILL $!
[ "$(readlink /opt/pagebox/current)" = "$first" ]
/usr/bin/python3 "$archive"
pagebox status --json | grep releases/next/bundle
kiosk 1 "stack.append('/run/sheet.pdf')"

# A release that does not start is left again at once.
mv "$first/bundle" "$first/away"
/usr/bin/python3 /opt/pagebox/install.py --rollback 2>&1 | grep 'did not start: back on next'
mv "$first/away" "$first/bundle"
/usr/bin/python3 /opt/pagebox/install.py --rollback
pagebox status --json | grep "$first/bundle"
kiosk 2 "assert [page.status for page in stack.result().pages] == ['ok', 'ok']"

# The timer's self-test where loopback needs a key too, as docs/technician.md sets it up.
sed -i 's|^bind = .*|&\nkeys_on_loopback = true|' /etc/pagebox/pagebox.toml
pagebox keys create selftest --out /etc/pagebox/selftest.key
mkdir $units/pagebox-selftest.service.d
printf '[Service]\nLoadCredential=key:/etc/pagebox/selftest.key\nEnvironment=PAGEBOX_KEY=%%d/key\n' > $units/pagebox-selftest.service.d/key.conf
printf '[Service]\nWatchdogSec=5\n' > $units/pagebox.service.d/watchdog.conf
systemctl daemon-reload
systemctl restart pagebox
systemctl start pagebox-selftest.service

restarts=$(show NRestarts)
kill -STOP "$(show MainPID)"
await '[ "$(show NRestarts)" -gt $restarts ] && systemctl is-active --quiet pagebox'

systemctl stop pagebox
[ "$(show Result) $(show ExecMainStatus)" = "success 0" ]
