
const data = JSON.parse(document.getElementById('data').textContent);
const stats = data.stats;

function showVerdict() {
    const main = document.querySelector('main');
    document.title = `cssim report: ${data.name}`;
    add(main, 'h1', `Trace report: ${data.name}`);
    add(main, 'pre', data.verdict.join('\n'), {class: stats.lost_bytes ? 'verdict lossy' : 'verdict'});
}

function drawHeatMap(parent, view, axes) {
    const values = data.columns[view.column];
    const highest = values.reduce((a, b) => Math.max(a, b), 0);
    const isLoss = /lost|overflow|wrap|stall|incomplete/.test(view.column);
    const across = axes[view.across];
    const down = view.down === view.across ? {name: '', values: [''], stride: 0} : axes[view.down];
    const first = axes.reduce((sum, axis, i) => sum + (axis === across || axis === down ? 0 : view.fixed[i] * axis.stride), 0);
    const node = add(add(parent, 'div', undefined, {class: 'wide'}), 'table', undefined, {class: 'heat'});
    const top = add(node, 'tr');
    add(top, 'th');
    add(top, 'th', across.name, {colspan: across.values.length});
    const head = add(node, 'tr');
    [down.name, ...across.values].forEach(text => add(head, 'th', text));
    down.values.forEach((label, y) => {
        const line = add(node, 'tr');
        add(line, 'th', label);
        across.values.forEach((_, x) => {
            const point = first + x * across.stride + y * down.stride;
            const value = values[point];
            const depth = value > 0 ? 0.1 + 0.9 * Math.sqrt(value / highest) : 0;
            const cell = add(line, 'td', value === null ? 'none' : short(value),
                             {title: `row ${point + 1}: ${value}`, class: point + 1 === data.row ? 'shown' : ''});
            cell.style.background = isLoss && !value ? '#dcf3e5' : `hsl(${isLoss ? 6 : 212}, 70%, ${97 - 58 * depth}%)`;
            cell.style.color = depth > 0.75 ? '#fff' : '';
        });
    });
}

function showGrid() {
    const axes = data.axes.filter(axis => axis.values.length > 1);
    if (!axes.length) {
        return;
    }
    const node = section('grid', 'The sweep', `The rest of the page is about the cell with a frame: row ${data.row}, ${data.point}.`);
    const body = add(node, 'div');
    const columns = Object.keys(data.columns);
    const view = {
        column: 'lost_bytes',
        across: axes.length - 1,
        down: Math.max(axes.length - 2, 0),
        fixed: axes.map(axis => Math.floor((data.row - 1) / axis.stride) % axis.values.length),
    };
    const redraw = () => {
        const then = change => index => {
            change(index);
            redraw();
        };
        const names = axes.map(axis => axis.name);
        body.replaceChildren();
        choice(body, 'Show', columns, columns.indexOf(view.column), then(i => (view.column = columns[i])));
        if (axes.length > 1) {
            choice(body, 'Across', names, view.across, then(i => (view.across = i)));
            choice(body, 'Down', names, view.down, then(i => (view.down = i)));
        }
        axes.forEach((axis, k) => {
            if (k !== view.across && k !== view.down) {
                choice(body, axis.name, axis.values, view.fixed[k], then(i => (view.fixed[k] = i)));
            }
        });
        drawHeatMap(body, view, axes);
    };
    redraw();
}

function showTopology() {
    const node = section('topology', 'Links', "Each link shows its average load, and the share of the time that it was held back.");
    const [width, height, pitchX, pitchY] = [104, 44, 206, 70];
    const seconds = Math.max(stats.bus_cycles, 1) / data.bus_hertz;
    const load = link => (100 * link.bytes) / seconds / (link.capacity || data.link_capacity);
    const held = link => Math.min((100 * link.stall_cycles) / Math.max(stats.bus_cycles, 1), 100);
    const places = layOut(stats.links);
    const corner = name => [2 + places.get(name).column * pitchX, 18 + places.get(name).row * pitchY];
    const extent = i => Math.max(0, ...[...places.keys()].map(name => corner(name)[i]));
    const size = [extent(0) + width + 4, extent(1) + height + 20];
    const svg = draw(add(node, 'div', undefined, {class: 'wide'}), 'svg', {viewBox: `0 0 ${size[0]} ${size[1]}`});
    svg.style.cssText = `max-width: ${size[0]}px; min-width: ${size[0] * 0.6}px`;
    for (const link of [...stats.links].sort((a, b) => a.bytes - b.bytes)) {
        const [x1, y1] = [corner(link.from)[0] + width, corner(link.from)[1] + height / 2];
        const [x2, y2] = [corner(link.to)[0], corner(link.to)[1] + height / 2];
        draw(svg, 'path', {
            d: `M${x1} ${y1} H${x2 - 36} C${x2 - 12} ${y1} ${x2 - 24} ${y2} ${x2} ${y2}`,
            fill: 'none',
            stroke: !link.bytes ? '#ccd2da' : held(link) >= 10 ? '#c22f2f' : COLOURS[0],
            'stroke-width': 1.5 + Math.min(load(link), 100) / 16,
        });
        if (link.bytes) {
            draw(svg, 'text', {x: x1 + 36, y: y1 - 7, class: 'load'}, `${load(link).toFixed(1)}%`);
        }
        if (held(link) >= 0.5) {
            draw(svg, 'text', {x: x1 + 36, y: y1 + 16, class: 'load'}, `held ${held(link).toFixed(0)}%`);
        }
    }
    for (const name of places.keys()) {
        const [x, y] = corner(name);
        const isUsed = stats.links.some(link => link.bytes && (link.from === name || link.to === name));
        const loss = stats.losses.find(entry => entry.component === name);
        const box = draw(svg, 'g', {class: name === data.bottleneck ? 'bottleneck' : isUsed ? '' : 'unused'});
        draw(box, 'rect', {x, y, width, height, rx: 5});
        draw(box, 'text', {x: x + width / 2, y: y + 18, class: 'name'}, name);
        draw(box, 'text', {x: x + width / 2, y: y + 35, class: loss ? 'warning' : ''},
             loss ? `lost ${short(loss.bytes)}` : stats.components[name].kind);
        if (name === data.bottleneck) {
            draw(box, 'text', {x: x + width / 2, y: y - 5, class: 'warning'}, 'bottleneck');
        }
    }
    table(folded(node, 'As a table'), ['From', 'To', 'Bytes', 'MB/s', 'Load, %', 'Held back, %'],
          stats.links.map(link => [link.from, link.to, link.bytes, link.bytes / seconds / 1e6, load(link), held(link)]));
}

function showTimeline() {
    const timeline = data.timeline;
    const node = section('timeline', 'Over time', `Each step is ${exact(timeline.step_us)} µs at the assumed CPU pace.` +
        (data.axes ? '' : ' These come from a replay of the flow, with no idle time.'));
    const names = [...new Set([...timeline.bandwidth, ...timeline.levels].map(series => series.name))];
    const lines = (title, all, unit, limits) => chart(node, title, 'line', {
        datasets: all.map(series => {
            const colour = COLOURS[names.indexOf(series.name) % COLOURS.length];
            return {label: series.name, borderColor: colour, backgroundColor: colour, borderWidth: 1.3, pointRadius: 0,
                    data: series.values.map((y, i) => ({x: i * timeline.step_us, y}))};
        }),
    }, {
        interaction: {mode: 'index', intersect: false},
        plugins: {legend: {display: all.length <= 16, labels: {boxWidth: 12}}},
        scales: {x: titled('µs', {type: 'linear', bounds: 'data', ticks: {includeBounds: false}}), y: titled(unit, {min: 0, ...limits})},
    });
    lines('Bandwidth', timeline.bandwidth, 'MB/s');
    const isSource = series => timeline.lost.some(other => other.name === series.name);
    const later = timeline.levels.filter(series => !isSource(series));
    lines("The sources' FIFOs: the highest sample in each step", timeline.levels.filter(isSource), '% full', {max: 100});
    if (later.length) {
        lines('The FIFOs on the way', later, '% full', {max: 100});
    }
    const lost = timeline.lost.filter(series => series.values.some(value => value > 0));
    if (lost.length) {
        lines('Lost to overflow', lost, 'bytes in a step');
    }
}

function showLosses() {
    const node = section('losses', 'Losses', stats.losses.length ? '' : 'Nothing was lost.');
    if (stats.losses.length) {
        table(node, ['Where', 'Bytes', 'Cause'], stats.losses.map(loss => [loss.component, loss.bytes, loss.why]));
    }
    if (!data.overflows.length) {
        return;
    }
    add(node, 'h3', 'Overflows, by the function that was running');
    table(node, ['Function', 'Overflows', 'Instructions missed'],
          data.overflows_by_function.map(entry => [entry.name, entry.overflows, entry.instructions]));
    const why = unit => stats.losses.find(loss => loss.component === unit)?.why.split('because ')[1] ?? '';
    table(folded(node, `The first ${data.overflows.length} overflows, one by one`),
          ['Unit', 'At instruction', 'Instructions missed', 'Function', 'Cause'],
          data.overflows.map(entry => [entry.unit, entry.position, entry.instructions, entry.name, why(entry.unit)]));
}

function showCosts() {
    const bytes = data.packets.reduce((sum, entry) => sum + entry.bytes, 0);
    const bits = (count, instructions) => (8 * count) / instructions;
    const node = section('costs', 'Bits per instruction',
        `${exact(data.instructions)} instructions made ${exact(Math.round(bytes))} bytes, before any frames: ` +
        `${exact(bits(bytes, data.instructions))} bits each. That includes what overflowed.`);
    bars(node, data.packets_are_sampled ? 'By packet type, estimated from parts of the trace' : 'By packet type',
         data.packets.map(entry => entry.name), data.packets.map(entry => bits(entry.bytes, data.instructions)),
         'bits per instruction', '', 'y');
    add(node, 'h3', 'By function: those that made most trace');
    table(node, ['Function', 'Instructions', 'Bytes', 'Share of the trace, %', 'Bits per instruction'],
          data.functions.map(entry => [entry.name, entry.instructions, entry.bytes, (100 * entry.bytes) / bytes,
                                       bits(entry.bytes, entry.instructions)]));
}

function showPairs() {
    const pairs = data.pairs;
    const node = section('pairs', `Pairs of markers: ${data.markers}`, 'The times follow the assumed CPU pace.');
    table(node, ['CPU', 'Complete', 'Interrupted', 'Interleaved', 'Incomplete'],
          [...pairs.cpus, {...pairs, cpu: 'all'}].map(
              entry => [String(entry.cpu), entry.complete, entry.interrupted, entry.interleaved, entry.incomplete]));
    if (pairs.complete) {
        bars(node, 'Complete pairs', pairs.bars.map((_, i) => Math.round(pairs.min_ns + i * pairs.bar_ns)), pairs.bars,
             'pairs', 'ns', 'x');
        table(node, ['Least, ns', 'Median', 'Mean', '99th percentile', 'Most'],
              [[pairs.min_ns, pairs.median_ns, pairs.mean_ns, pairs.p99_ns, pairs.max_ns]]);
    }
    if (pairs.incomplete) {
        add(node, 'h3', 'Incomplete pairs');
        table(node, ['Reason', 'Pairs'], pairs.reasons.map(entry => [entry.reason, entry.count]));
        table(folded(node, `The first ${pairs.first_incomplete.length}, one by one`), ['CPU', 'At, µs', 'Reason'],
              pairs.first_incomplete.map(entry => [entry.cpu, entry.at_us, entry.reason]));
    }
}

showVerdict();
if (data.axes) {
    showGrid();
}
if (data.pairs) {
    showPairs();
}
showTopology();
if (data.timeline) {
    showTimeline();
}
showLosses();
if (data.instructions) {
    showCosts();
}
table(folded(section('settings', 'Settings'), `All those of ${stats.platform}`), ['Setting', 'Value'],
      Object.entries(stats.settings).map(([name, value]) => [name, String(value)]));
