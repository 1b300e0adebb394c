/* The trigger outputs of each kind of node, as a CTI's wires and the observer number them. */
#ifndef CSSIM_TRIGGERS_H
#define CSSIM_TRIGGERS_H

/* A trace unit's are its four external outputs. The observer is told when a level rises. */
enum cssim_sink_output {
    CSSIM_SINK_FULL,                 /* a level: the Full bit of its status */
    CSSIM_SINK_ACQUISITION_COMPLETE, /* a level: it has stopped, and all its trace is stored */
    CSSIM_SINK_FLUSH_COMPLETE,
};

enum cssim_stm_output {
    CSSIM_STM_PORT_TRIGGER,     /* a write to a port that STMSPTER selects */
    CSSIM_STM_SOFTWARE_TRIGGER, /* a write to a trigger location */
    CSSIM_STM_EVENT_TRIGGER,    /* a hardware event that STMHETER selects */
    CSSIM_STM_SYNC_SENT,
};

#endif
