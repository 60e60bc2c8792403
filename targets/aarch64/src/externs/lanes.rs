//! Where lanes come from.

use combiner_runtime::lang::{Combiner, List, Ty, Value};

pub fn commonest_origin(lanes: &[Value], ty: Ty, cx: &mut Combiner<'_>) -> Option<Value> {
    let origins = lanes.iter().filter_map(|&lane| Some(cx.lane_origin(lane)?.0));
    let origins: List<Value> = origins.filter(|&origin| cx.ty(origin) == ty).collect();
    origins.iter().copied().max_by_key(|origin| origins.iter().filter(|&other| other == origin).count())
}

pub fn lane_in(value: Value, vector: Value, cx: &mut Combiner<'_>) -> Option<i128> {
    let origin = cx.lane_origin(value).filter(|&(origin, _)| origin == vector && cx.ty(value) == cx.ty(vector).elem());
    Some(origin.map_or(-1, |(_, lane)| lane.into()))
}
