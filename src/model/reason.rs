//! Every reason that a condition or an event can give. Users' programs match on these words, so
//! none may be renamed.

use strum::{AsRefStr, EnumString};

/// Why something is so: a word for programs and a sentence for people.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Cause {
    pub reason: Reason,
    pub message: String,
}

impl Cause {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum Reason {
    // Any kind.
    Deleting,
    InUse,
    InvalidSpec,
    LimitExceeded,
    Malformed,
    NameTaken,
    ReconcileError,
    SecretKeyMissing,
    SecretNotFound,
    Starting,

    // A binding's connection.
    AlreadyBound,
    ClusterChanged,
    ConnectivityPassed,
    Forbidden,
    InvalidKubeconfig,
    NamespaceNotFound,
    NetworkError,
    RetriesExhausted,
    ServerError,
    #[strum(serialize = "TLSError")]
    TlsError,
    Unauthorized,
    ValidationPassed,

    // A binding's mirror.
    Mirrored,
    MirrorFailed,
    MirrorOff,
    MissingRights,
    NotConnected,
    Syncing,
    #[strum(serialize = "TakesPodCIDRs")]
    TakesPodCidrs,

    // A binding that runs pods, and why a pod or a claim does not get there.
    BoundPodLost,
    Closing,
    DaemonSetPod,
    FieldNotAllowed,
    KubeletUnavailable,
    LenderRefused,
    Lending,
    NamespaceNotLent,
    NodeNotLent,
    OutOfCapacity,
    #[strum(serialize = "EtcdWithoutTLS")]
    EtcdWithoutTls,
    SecretNotAllowed,
    StorageUnavailable,
    TokenRefused,
    VolumeNotLent,

    // Where a cluster runs.
    ClusterUnreachable,
    PlacementNotAllowed,
    Reconnecting,

    // A cluster's state.
    Alarm,
    AwaitingRestore,
    AwaitingTurn,
    BackupExists,
    CertificatesExpired,
    NoBackup,
    MemberMissing,
    #[strum(serialize = "CALost")]
    CaLost,
    Corrupt,
    DataAmbiguous,
    DataLost,
    DataWentBack,
    DeletionProtected,
    EarlierData,
    EtcdRefused,
    ForeignMember,
    Healthy,
    #[strum(serialize = "InvalidCA")]
    InvalidCa,
    KnownFlaw,
    NoFault,
    NoKnownFlaw,
    NoLoadBalancer,
    Paused,
    QuorumHeld,
    QuorumLost,
    QuotaFull,
    RecordRefused,
    ResizeRefused,
    StorageQuotaExceeded,
    VolumeTooSmall,

    // A cluster's steps.
    AddingMember,
    AlarmDisarmed,
    Applying,
    AwaitingRecorder,
    ChoiceAccepted,
    ClaimDeleted,
    Compacting,
    Creating,
    Defragmenting,
    Formed,
    MemberRemoved,
    MovingLeader,
    PromotingMember,
    RecordUpdated,
    RemovingMember,
    ResizingVolumes,
    RestartingMember,
    Scaling,
    TryingImage,
    Upgrading,

    // Why a member or a pod is down.
    CatchingUp,
    ClaimPending,
    ContainerError,
    Crashed,
    DataDiffers,
    ImageUnavailable,
    NoPod,
    NoQuorum,
    OutOfMemory,
    PodNotStarted,
    PodRefused,
    SidecarDown,
    Stopped,
    Unreachable,
    Unschedulable,
    VolumeLost,

    // What a Job is doing.
    Checking,
    Copying,
    Fetching,
    Merging,
    Pruning,
    Uploading,
    Writing,

    // A backup.
    BackupFailed,
    ClaimNotFound,
    ClusterNotFound,
    ClusterUnavailable,
    Completed,
    Damaged,
    NoCredentials,
    NotVerified,
    ObjectGone,
    PruneFailed,
    Restorable,

    // A schedule.
    LastRunFailed,
    LastRunNotVerified,
    Running,
    Scheduled,
    StoreRefused,
    Suspended,

    // A continuous schedule.
    AlreadyRecorded,
    AwaitingBase,
    Lagging,
    LogUpkeepFailed,
    Recording,
    UnsupportedVersion,
    WindowOpen,

    // A user.
    AccountReady,
    AuthenticationOff,
    AwaitingCluster,
    CredentialsIssued,

    // A store, and a policy.
    InForce,
    StoreNotFound,
    StoreWorks,
    // A restore.
    AmbiguousSource,
    BackupDeleted,
    BackupNotFound,
    BackupUnfinished,
    ClusterDeleted,
    ClusterExists,
    ClusterNotFormed,
    ClusterPaused,
    MemberInUse,
    NoGoodRun,
    NotContinuous,
    Overtaken,
    Queued,
    Restored,
    RestoreFailed,
    RestoreStarted,
    Restoring,
    RevisionRollback,
    SourceInUse,
    Switching,
}
