// What the components share of the trace bus (AMBA ATB), 32 bits wide.
package cssim_atb_pkg;

  typedef struct packed {
    logic [6:0]  id;
    logic [1:0]  bytes;  // one less than their number
    logic [31:0] data;
  } beat_t;

  // The data without the byte lanes that carry nothing.
  function automatic logic [31:0] used_lanes(logic [31:0] data, logic [1:0] bytes);
    used_lanes = data & (32'hFFFF_FFFF >> {~bytes, 3'b000});
  endfunction

endpackage
